"""Functions from files to files, one for each rule of the workflow."""
