"""One module for each output. They see only the `Record`, and the page also the `PlotData`."""
