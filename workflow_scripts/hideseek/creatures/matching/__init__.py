"""Template matching of damaged shapes against prototypes, in any pose."""
