"""Which file and column of a data set is which, its ids, and the form of its submission."""
