"""Makes a page of results and plots for each problem."""
