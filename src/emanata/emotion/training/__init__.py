"""Training on clip tables: tune the encoders' adapters, then fit the fusion network on their vectors."""
