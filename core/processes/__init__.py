"""Child processes, and the reaper that terminates them if the server dies."""
