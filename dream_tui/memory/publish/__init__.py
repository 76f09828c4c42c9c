"""Where memory is published, and what that folder's other writers do."""
