"""Filmstrips, videos, web pages, USD exports and floor plans. Writing them needs no simulator, OpenGL or display."""
