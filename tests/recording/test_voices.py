"""Who speaks when, from the sound to the lines. A stand-in for Whisper keeps these quick."""

from itertools import combinations

import numpy as np
import pympi
import pytest
import scipy

import emanata
from emanata import Line, Script, export_script
from emanata.errors import InputError, ModelError
from emanata.recording import RecordingOptions, name_voices, read_recording
from emanata.recording.signals import line_signals
from emanata.recording.speech import transcription
from emanata.recording.speech.whisper import Heard, Recognition
from emanata.recording.voices import campplus, clustering, segmentation
from emanata.recording.voices.attribution import cover, still_unread
from emanata.recording.voices.embedding import speaker_model, unit
from emanata.recording.voices.turns import read_turns
from emanata.script import Unread
from emanata.script.names import is_unnamed
from tests.recording.making import RATE, silence, write_recording

SENTENCES = [(0.0, 3.6), (4.2, 8.5), (9.1, 13.1), (13.7, 17.7)]  # of the demo's two people, in turn


@pytest.fixture(autouse=True)
def recogniser(monkeypatch):
    """A word for each quarter of a second that is not silent, and never a full stop."""

    def recognise(audio, model, language, at_once):
        loud = [at for at in range(0, len(audio), RATE // 4) if audio[at : at + RATE // 4].std() > 0.02]
        return Recognition([Heard(" la", at / RATE, at / RATE + 0.25, 0.9) for at in loud], "en", 0.99)

    monkeypatch.setattr(transcription, "recognise", recognise)


@pytest.fixture
def said(speech):
    return [speech[round(start * RATE) : round(end * RATE)] for start, end in SENTENCES]


@pytest.fixture
def talk(tmp_path, speech):
    return write_recording(tmp_path / "my talk.wav", audio=speech)


def read(path, **options):
    return read_recording(path, RecordingOptions(language="en", **options))


def speakers_at(scene, times=(1, 6, 11, 15)):
    return [next(line.speaker for line in scene.lines if line.start <= time <= line.end) for time in times]


def test_lines_are_cut_where_the_speaker_changes_without_a_pause(tmp_path, said):
    audio = np.concatenate([said[2][: 3 * RATE], said[1][RATE // 4 : 4 * RATE], said[0][RATE // 10 :]])
    scene = read(write_recording(tmp_path / "quick.wav", audio=audio))
    assert speakers_at(scene, (1, 2.4, 3.6, 6.1, 7.4)) == [f"Speaker {n}" for n in (1, 1, 2, 2, 1)]
    assert all(0.5 < line.speaker_confidence < 1 for line in scene.lines)


def test_a_clip_that_is_played_over_and_over_is_one_person(tmp_path, said):
    scene = read(write_recording(tmp_path / "loop.wav", audio=np.tile(np.concatenate(said[::2]), 5)))
    assert {line.speaker for line in scene.lines} == {"Speaker 1"}


def test_a_long_recording_is_grouped_in_blocks(talk, monkeypatch):
    monkeypatch.setattr(clustering, "BLOCK", 3)
    assert speakers_at(read(talk)) == ["Speaker 1", "Speaker 2"] * 2


def grouped(people, likeness):
    """The group of each of some made-up segments, whose two `people` have this much in common."""
    random, count = np.random.default_rng(0), len(people)
    shared, own, noise = (unit(random.normal(size=(rows, 192))) for rows in (1, 2, count))
    prints = unit(likeness**0.5 * shared + (1 - likeness) ** 0.5 * own[people] + 1.2 * noise)
    spans = np.array([(3 * n, 3 * n + 2) for n in range(count)])
    voices = clustering.Voices(spans, np.full(count, 2.0), prints, np.zeros(count, int), np.zeros((0, 4)))
    return clustering.group(voices, speaker_model().within).probabilities.argmax(axis=1).tolist()


def test_groups_past_the_limit_go_to_the_likeliest_of_the_rest(monkeypatch):
    monkeypatch.setattr(clustering, "MOST_GROUPS", 20)
    found = grouped([0, 1] * 30, 0)
    assert found == found[:2] * 30 and found[0] != found[1]


@pytest.mark.parametrize(
    ("sizes", "likeness", "count"),
    [((8, 8), 0.55, 2), ((140, 8), 0.55, 1), ((140, 140), 0.55, 2), ((140, 8), 0, 2)],
)
def test_a_minor_voice_must_stand_out_more_in_a_long_recording(sizes, likeness, count):
    assert len(set(grouped(np.repeat([0, 1], sizes), likeness))) == count


def test_faces_decide_between_voices_that_are_hard_to_tell_apart():
    random, people = np.random.default_rng(0), np.arange(12) % 2
    room, own, noise = (random.normal(size=(count, 192)) for count in (1, 2, 12))
    alike, distinct = (unit(shared * room + own[people] + shared * noise) for shared in (1.7, 0.7))
    spans = np.array([(3 * n, 3 * n + 2) for n in range(12)])
    seen = [(a, b, people[a] == people[b], people[a] != people[b]) for a, b in combinations(range(12), 2)]
    heard = np.array([(n, n + 1, 1, 1) for n in range(11)], float)

    def groups(prints, seen):
        links = np.array(seen, float).reshape(-1, 4)
        voices = clustering.Voices(spans, np.full(12, 2.0), prints, np.zeros(12, int), heard, links)
        return clustering.group(voices, speaker_model().within).probabilities.argmax(axis=1).tolist()

    assert groups(alike, []) == [0] * 12
    assert groups(alike, seen) == people.tolist()
    # The one mouth in view happens to move with a line of somebody off screen.
    assert (
        groups(distinct, [(a, b, 1, 0) for a, b in combinations([0, 1, 2, 4, 6, 8, 10], 2)])
        == people.tolist()
    )


def test_a_given_number_of_speakers_is_found_or_explained(tmp_path, talk, said):
    assert len({line.speaker for line in read(talk, speakers=3).lines}) == 3
    scene = read(write_recording(tmp_path / "short.wav", audio=said[0][:RATE]), speakers=4)
    assert scene.warnings == ["--speakers is 4, but the words heard are those of only 1"]
    talk.with_suffix(".rttm").write_text(rttm("x", "ABAB"))
    assert read(talk, speakers=3).warnings == ["--speakers is 3, but with my talk.rttm there are 2"]


def test_a_single_given_speaker_is_never_in_doubt(talk):
    lines = read(talk, speakers=1).lines
    assert {(line.speaker, line.speaker_confidence) for line in lines} == {("Speaker 1", 0.99)}


def test_speech_without_words_is_unread(talk, monkeypatch):
    monkeypatch.setattr(transcription, "recognise", lambda *_: Recognition([], "en", 0.99))
    scene = read(talk)
    assert scene.lines == [] and len({span.speaker for span in scene.unread}) == 2
    assert sum(span.end - span.start for span in scene.unread) == pytest.approx(15, abs=2)


def test_a_line_grows_only_a_little_and_only_over_its_own_speaker():
    line = Line(id="0", text="Well.", speaker="A", start=3, end=4)
    unread = cover([line], np.array([(0, 4.2), (4.2, 6)]), ["A", "B"], 10)
    assert (line.start, line.end) == (2, 4.2)
    assert [(span.start, span.end, span.speaker) for span in unread] == [(0, 2, "A"), (4.2, 6, "B")]


def test_unread_speech_follows_a_transcripts_words_and_names():
    heard = [Line(id="0", text="Well.", speaker="Speaker 1", start=0, end=2)]
    unread = [Unread(start=start, end=start + 1, speaker="Speaker 1") for start in (2, 5)]
    lines = [Line(id="0", text="Well, I never.", speaker="Ada", start=0, end=3)]
    assert still_unread(unread, heard, lines) == [Unread(start=5, end=6, speaker="Ada")]


@pytest.mark.parametrize("spill", [0, 0.15])
def test_people_on_their_own_channels_are_heard_apart(tmp_path, said, spill):
    # The second starts before the first has finished, and is recorded more faintly.
    first = np.concatenate([said[0], silence(8)])[: 7 * RATE]
    second = np.concatenate([silence(2.5), said[1], silence(8)])[: 7 * RATE]
    audio = np.array([first + spill * second, 0.6 * (second + spill * first)])
    scene = read(write_recording(tmp_path / "call.wav", audio=audio, layout="stereo"))
    spans = [[(l.start, l.end) for l in scene.lines if l.speaker == f"Speaker {n}"] for n in (1, 2)]  # noqa: E741
    assert [(own[0][0], own[-1][1]) for own in spans] == [
        pytest.approx((0, 3.5), abs=0.4),
        pytest.approx((2.6, 6.7), abs=0.4),
    ]


def test_a_stereo_mix_is_heard_once(tmp_path, said):
    voice = said[0] + 0.01 * np.random.default_rng(0).normal(size=(2, len(said[0])))
    scene = read(write_recording(tmp_path / "mix.wav", audio=voice * [[1], [0.3]], layout="stereo"))
    assert [line.speaker for line in scene.lines] == ["Speaker 1"]


def test_a_voice_between_two_microphones_in_a_room_is_heard_once(tmp_path, said):
    random, fading = np.random.default_rng(0), 10 ** np.linspace(0, -3, RATE // 3)
    rooms = random.normal(size=(2, len(fading))) * fading * 0.7 / np.linalg.norm(fading)
    rooms[:, 0] = 1
    between = 0.4 * scipy.signal.oaconvolve(said[2][None], rooms)
    audio = np.hstack([said[0] * [[1], [0.15]], said[1] * [[0.15], [1]], between])
    scene = read(write_recording(tmp_path / "room.wav", audio=audio, layout="stereo"))
    assert sum(line.start < 10 < line.end for line in scene.lines) == 1 and not scene.unread


@pytest.mark.parametrize(("delay", "people"), [(4, 2), (0, 1)], ids=["in turn", "a dub"])
def test_tracks_are_heard_apart_if_they_take_turns(tmp_path, said, delay, people):
    import av

    with av.open(str(tmp_path / "two.mka"), "w", "matroska") as container:
        streams = [container.add_stream("pcm_s16le", RATE, layout="mono") for _ in range(2)]
        for stream, parts in zip(streams, ([said[0]], [silence(delay), said[1]]), strict=True):
            samples = np.concatenate([*parts, silence(9)])[None, : 9 * RATE]
            for at in range(0, 9 * RATE, RATE):
                frame = av.AudioFrame.from_ndarray(samples[:, at : at + RATE].copy(), "fltp", "mono")
                frame.sample_rate, frame.pts = RATE, at
                container.mux(stream.encode(frame))
    scene = read(tmp_path / "two.mka")
    assert len({line.speaker for line in scene.lines}) == people
    assert all(signals.audio is not None for signals in line_signals(scene, scene.lines, face=False))
    assert any("--audio-track" in warning for warning in scene.warnings) == (people == 1)


def test_weaker_means_are_owned_up_to(tmp_path, speech, monkeypatch):
    def offline():
        raise ModelError("could not download it")

    monkeypatch.setattr(campplus, "weights_file", lambda: None)
    monkeypatch.setattr(segmentation, "model_file", offline)
    scene = read(write_recording(tmp_path / "offline.wav", audio=0.9 * speech))
    assert speakers_at(scene) == ["Speaker 1", "Speaker 2"] * 2
    assert "only at pauses" in scene.warnings[0] and "weaker model" in scene.warnings[1]


def test_our_graph_is_the_published_network(said):
    senko, torch = pytest.importorskip("senko.camplusplus"), pytest.importorskip("torch")
    network = senko.CAMPPlus(80, 192).eval()
    network.load_state_dict(torch.load(campplus.weights_file(), weights_only=True))
    del network.xvector.dense.nonlinear.relu  # senko's addition
    with torch.no_grad():
        expected = network(torch.tensor(campplus.filterbank(said[0]))[None]).numpy().ravel()
    assert campplus.embed(campplus.weights_file(), said[0]) == pytest.approx(expected, abs=0.03)


def test_names_carry_to_other_recordings_and_not_to_strangers(tmp_path, talk, said):
    example = read(write_recording(tmp_path / "example.wav", audio=said[0]))
    for line in example.lines:
        line.speaker, line.speaker_confidence = "Ada", None
    scene = read(write_recording(tmp_path / "other.wav", audio=np.concatenate(said[1:])))
    name_voices([scene], [example])
    assert speakers_at(scene, (2, 6, 10)) == ["Speaker 1", "Ada", "Speaker 1"]
    example.lines[0].speaker = "Eve"
    example.lines[1:] = []
    name_voices([scene], [example], threshold=1)
    assert "Eve" not in speakers_at(scene, (2, 6, 10))


def test_a_correction_names_the_rest_and_stays(talk):
    scene = read(talk)
    first, *_, last = scene.lines
    last.speaker, last.corrected = "Bo", ["speaker"]
    name_voices([scene])
    assert [is_unnamed(name) or name for name in speakers_at(scene)] == [True, "Bo", True, "Bo"]
    first.speaker, first.corrected = "Bo", ["speaker"]
    name_voices([scene])
    assert (first.speaker, last.speaker) == ("Bo", "Bo")


def test_a_folder_names_its_own_lines_and_those_of_a_recording_that_is_added(tmp_path, talk, said):
    def run(source, **options):
        return emanata.read(source, tmp_path / "out", language="en", workers=1, **options)

    script = run(talk)
    script.scenes[0].lines[0].speaker = "Ada"
    script.save(tmp_path / "out" / "script.json")
    (scene,) = run(tmp_path / "out", examples=tmp_path / "out").scenes
    assert speakers_at(scene) == ["Ada", "Speaker 2"] * 2
    later = write_recording(tmp_path / "later.wav", audio=np.concatenate([said[3], silence(1), said[2]]))
    first, second = run(later, add=True, examples=tmp_path / "out").scenes
    assert speakers_at(first) == ["Ada", "Speaker 2"] * 2
    stranger, known = speakers_at(second, (2, 7))
    assert known == "Ada" and is_unnamed(stranger) and stranger != "Speaker 2"


def test_an_earlier_reading_of_the_same_recording_serves_as_examples(talk):
    earlier, scene = read(talk), read(talk)
    earlier.lines[0].speaker, earlier.lines[0].corrected = "Ada", ["speaker"]
    name_voices([scene], [earlier])
    assert speakers_at(scene) == ["Ada", "Speaker 2"] * 2


def test_an_example_that_is_too_short_names_nobody(talk, caplog):
    scene = read(talk)
    scene.lines.append(Line(id="oh", text="Oh.", speaker="Bo", start=1, end=1.2))
    name_voices([scene])
    assert (
        speakers_at(scene) == ["Speaker 1", "Speaker 2"] * 2 and "Bo, whose own are too short" in caplog.text
    )


def test_a_missing_recording_is_reported_and_left_as_it_is(talk):
    scene = read(talk)
    scene.lines[0].speaker, scene.lines[0].corrected = "Ada", ["speaker"]
    talk.unlink()
    name_voices([scene])
    assert speakers_at(scene)[2] == "Speaker 1" and "not matched to names" in scene.warnings[0]


def rttm(name, speakers):
    turns = zip(SENTENCES, speakers, strict=False)
    return "".join(f"SPEAKER {name} 1 {a} {b - a:.2f} <NA> <NA> {who} <NA> <NA>\n" for (a, b), who in turns)


def test_turns_beside_a_recording_overrule_its_voices(talk):
    talk.with_suffix(".rttm").write_text(
        rttm("x", ["Ada_Lee", "Ada_Lee", "SPEAKER_07", "MEE068"]) + "SPEAKER x 1 y"
    )
    scene = read(talk)
    assert speakers_at(scene) == ["Ada Lee", "Ada Lee", "Speaker 7", "MEE068"]
    assert scene.transcripts == [talk.with_suffix(".rttm")] and "line 5" in scene.warnings[0]
    assert {line.speaker_confidence for line in scene.lines} == {None}


@pytest.mark.parametrize("rest", ["Ada Lee <NA> <NA>", "Ada_Lee 0.9 <NA>", "Ada_Lee <NA> <NA> check this"])
def test_a_turn_as_people_type_it_keeps_its_name(tmp_path, rest):
    (tmp_path / "a.rttm").write_text(f"SPEAKER a 1 0,5 2 <NA> <NA> {rest}")
    assert read_turns(tmp_path / "a.rttm", tmp_path / "a.wav", {}, pytest.fail) == [(0.5, 2.5, "Ada Lee", "")]


@pytest.mark.parametrize(
    ("labels", "numbers"), [("1 02", "12"), ("S0 spk_3", "03"), ("A Speaker_B", "12"), ("1 A", "12")]
)
def test_another_tools_numbers_and_letters_are_no_names(tmp_path, labels, numbers):
    (tmp_path / "a.rttm").write_text(rttm("a", [*labels.split(), "1688"]))
    turns = read_turns(tmp_path / "a.rttm", tmp_path / "a.wav", {}, pytest.fail)
    assert [turn.speaker for turn in turns] == [*(f"Speaker {number}" for number in numbers), "1688"]


def test_turns_of_many_recordings_name_the_cues_of_one(tmp_path, talk):
    (tmp_path / "all.rttm").write_text(rttm("other", "WXYZ") + rttm("my_talk", ["Ada", "Bo"]))
    scene = read(talk, transcripts=tmp_path / "all.rttm")
    assert speakers_at(scene) == ["Ada", "Bo"] * 2 and "leave out" in scene.warnings[0]
    (tmp_path / "all.rttm").write_text(rttm("other", "WXYZ"))
    assert read(talk, transcripts=tmp_path / "all.rttm").warnings == [
        "all.rttm was not used: it has no turns for my talk"
    ]
    (tmp_path / "all.rttm").write_text("Ada, 1, 2")
    with pytest.raises(InputError, match="no row like"):
        read(talk, transcripts=tmp_path / "all.rttm")


@pytest.mark.parametrize("texts", [["One.", "Two.", "Three.", "Four."], [""] * 4])
def test_elan_tiers_give_turns_and_any_words(talk, texts):
    document = pympi.Eaf()
    for tier, person in (("A-speech", "Ada"), ("B-speech", "Bo"), ("A-gaze", "Ada")):
        document.add_tier(tier, part=person)
    document.add_annotation("A-gaze", 0, 17000, "")
    for (start, end), tier, text in zip(SENTENCES, "ABBA", texts, strict=True):
        document.add_annotation(f"{tier}-speech", round(1000 * start), round(1000 * end), text)
    document.to_file(str(talk.with_suffix(".eaf")))
    scene = read(talk)
    assert speakers_at(scene) == ["Ada", "Bo", "Bo", "Ada"] and "A-gaze" in scene.warnings[0]
    assert scene.lines[0].text.startswith(texts[0] or "la")


@pytest.mark.parametrize("to", ["rttm", "eaf"])
def test_our_own_exports_come_back(tmp_path, talk, to):
    scene = read(talk)
    scene.lines[0].speaker = "Ada Lee"
    (path,) = export_script(Script(scenes=[scene]), to, tmp_path / "out" / f"x.{to}")
    assert speakers_at(read(talk, transcripts=path)) == speakers_at(scene)
