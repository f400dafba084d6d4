"""Every experiment of both papers. Each returns its figures, and claims set beside what was measured."""
