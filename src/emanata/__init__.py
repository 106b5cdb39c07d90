"""Read conversations in comics and video into one script, and write what comes next."""

import os

# Nothing of a user's leaves their machine. These libraries read the switch when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
