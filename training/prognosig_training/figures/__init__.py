"""Figures. They use matplotlib's objects directly, so no window or global state is involved."""
