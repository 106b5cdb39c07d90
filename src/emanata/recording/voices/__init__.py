"""Who speaks when (speaker diarisation).

`channels` separates the people who have a channel of their own. `segmentation` cuts speech into segments of
one voice, `embedding` gives each a voiceprint, and `listening` runs and caches the two. `clustering` groups
the segments into people, `attribution` gives words and lines to them, and `naming` carries names from line to
line and across recordings. `turns` reads other tools' results, and `campplus` runs the speaker model.
"""
