"""Hand copies: tracing scans and loose pictures, and what people change and confirm."""
