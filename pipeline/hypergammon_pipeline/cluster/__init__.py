"""What the solver asks of an executor, what a worker has to offer, and Dask behind both."""
