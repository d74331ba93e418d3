"""From an archive to a folder that the runtime loads."""
