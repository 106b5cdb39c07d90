"""From vectors to scores: the paper's fusion network, and what adapts it to a speaker."""
