"""Widgets that draw only the lines on screen, and send only the lines that changed."""
