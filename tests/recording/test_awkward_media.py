"""Channels, tracks, clocks and colours that cameras, recorders and broadcasts really give."""

import wave

import av
import numpy as np
import pytest

from emanata.errors import InputError
from emanata.recording.media import Sound, frames_at, probe, read_audio, video_frames
from tests.recording.making import RATE, at_rate, plain, silence, tone, write_recording, write_tracks


def write_wav(path, channels):
    """With no channel mask, as field recorders write it."""
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, RATE, 0, "NONE", ""))
        file.writeframes((np.array(channels).T * 32767).astype("<i2").tobytes())
    return probe(path)


def pitch(audio):
    return np.abs(np.fft.rfft(audio)).argmax() * RATE / len(audio)


def test_a_flipped_channel_reads_as_the_mono_file(tmp_path, speech):
    voice = speech[: 4 * RATE]
    media = write_wav(tmp_path / "a.wav", [voice, -voice])
    assert np.abs(read_audio(media, 0, 9) - voice).max() < 0.002
    assert np.array_equal(read_audio(media, 1.3, 2), read_audio(media, 0, 2)[round(1.3 * RATE) :])


@pytest.mark.parametrize("fault", ["for a stretch", "weaker", "beside music"])
def test_a_voice_that_is_partly_out_of_phase_survives(tmp_path, speech, fault):
    voice, music = speech[: 8 * RATE] / 2, tone(8, 3100)
    channels = {
        "for a stretch": [voice, voice * np.repeat([1, -1, -1, 1], 2 * RATE)],
        "weaker": [voice, -0.7 * voice],
        "beside music": [music + voice, music - voice],
    }
    heard = read_audio(write_wav(tmp_path / "a.wav", channels[fault]), 0, 8)
    assert heard @ voice / (voice @ voice) > 0.8


def test_ordinary_stereo_is_the_mean_of_its_channels(tmp_path):
    channels = np.random.default_rng(0).normal(0, 0.1, (2, RATE))
    heard = read_audio(write_wav(tmp_path / "a.wav", channels), 0, 1)
    assert np.abs(heard - channels.mean(axis=0)).mean() < 0.001


@pytest.mark.parametrize("count", [3, 6, 8, 9, 24])
def test_every_channel_is_heard_together_and_apart(tmp_path, count):
    media = write_wav(tmp_path / "a.wav", np.kron(np.eye(count), tone(0.5)))
    with Sound(media) as sound, Sound(media, channel=2) as third:
        assert sound.read(0, count).reshape(count, -1).std(axis=1).min() > 0.15 / count
        assert (np.hstack(list(sound.channel_chunks(1)))[:, : RATE // 2].std(axis=1) > 0).tolist() == [
            n == 2 for n in range(count)
        ]
        assert third.read(1, 1.5) == pytest.approx(tone(0.5), abs=0.001)


def test_each_audio_track_can_be_heard(tmp_path):
    path = write_tracks(tmp_path / "a.mka", [tone(1, 300), tone(1, 600)])
    assert [pitch(read_audio(probe(path, number), 0, 1)) for number in (None, 1, 2)] == [300, 300, 600]
    assert probe(path, 2).scene([]).audio_track == 2
    with pytest.raises(InputError, match=r"no audio track 3 \(its tracks are: 1, 2\)"):
        probe(path, 3)


@pytest.mark.parametrize("suffix", [".ts", ".vob"])
@pytest.mark.parametrize(
    "starts", [(0, 0, 0), (0, 500, 9000), (5000, 10, 7)], ids=["restart", "jump", "back"]
)
def test_joined_video_is_on_one_clock(tmp_path, suffix, starts):
    pieces = []
    for number, start in enumerate(starts, 1):
        frames = [(start + time, image) for time, image in at_rate(lambda _, n=number: plain(60 * n), 3)]
        path = write_recording(tmp_path / f"a{suffix}", frames, tone(3, 300 * number), audio_start=start)
        pieces.append(path.read_bytes())
    path.write_bytes(b"".join(pieces))
    media = probe(path)
    assert (media.duration, media.truncated) == (pytest.approx(9, abs=0.5), False)
    whole = read_audio(media, 0, 99)
    for start, number in ((1, 1), (7.5, 3), (4.5, 2)):
        assert pitch(read_audio(media, start, start + 1)) == 300 * number
        assert pitch(whole[int(start * RATE) :][:RATE]) == 300 * number
        assert next(frames_at(media, [start])).mean() == pytest.approx(60 * number, abs=4)
    times = [time for time, _ in video_frames(media, 0, 99, 100)]
    assert len(times) >= 222
    assert 0 < np.diff(times).min() <= np.diff(times).max() < 0.3


def test_joined_broadcasts_may_number_their_streams_differently(tmp_path):
    first = write_recording(tmp_path / "a.ts", audio=tone(8, 300))
    second = write_recording(tmp_path / "b.ts", audio=tone(8, 600), options={"mpegts_start_pid": "999"})
    first.write_bytes(first.read_bytes() + second.read_bytes())
    media = probe(first)
    assert (len(media.audio_tracks), pitch(read_audio(media, 12, 13))) == (1, 600)


def test_a_pause_in_one_stream_is_no_break(tmp_path):
    frames = [(time, plain(90)) for time in (*np.arange(0, 1, 0.04), *np.arange(13, 14, 0.04))]
    media = probe(write_recording(tmp_path / "a.ts", frames, tone(14)))
    assert media.duration == pytest.approx(14, abs=0.3)
    assert next(video_frames(media, 5, 14, 10))[0] == pytest.approx(13, abs=0.2)


def test_a_chained_ogg_may_change_its_channels(tmp_path):
    first = write_recording(tmp_path / "a.ogg", audio=tone(3, 300))
    later = np.tile(np.concatenate([silence(1), tone(1, 600)]), (2, 1))
    second = write_recording(tmp_path / "b.ogg", audio=later, layout="stereo")
    first.write_bytes(first.read_bytes() + second.read_bytes())
    media = probe(first)
    assert media.duration == pytest.approx(5, abs=0.05)
    assert np.argmax(np.abs(read_audio(media, 3.6, 5)) > 0.1) / RATE == pytest.approx(0.4, abs=0.03)
    assert pitch(read_audio(media, 0, 5)[4 * RATE :]) == pytest.approx(600, abs=5)


@pytest.mark.parametrize(
    ("matrix", "stored"), [(8, (102, 106, 194)), (10, (102, 100, 182)), (14, (102, 100, 182))]
)
def test_rare_colour_matrices(tmp_path, matrix, stored):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=96, height=64, pix_fmt="yuv444p")
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(plain(stored).transpose(2, 0, 1)), "yuv444p")
        stream.codec_context.colorspace = frame.colorspace = matrix
        container.mux(stream.encode(frame) + stream.encode())
    for image in frames_at(probe(tmp_path / "a.mkv"), [0, 0.01]):
        assert image[9, 9].tolist() == pytest.approx([196, 73, 45], abs=7)
