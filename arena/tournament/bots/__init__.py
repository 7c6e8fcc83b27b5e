"""The entered bots: finding them, their files and versions, their builds and their sandboxes."""
