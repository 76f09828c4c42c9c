"""How personal memory bears on a project: what gives way to it, and what to suggest moving."""
