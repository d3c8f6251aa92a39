"""Reading and writing: audio, folders, atomic files, TSV and the store of frames."""
