"""The invented memory in the fixture, by what became of each entry."""

ACCEPTED = "Always install packages with pnpm, never with npm."
PENDING = "From now on, write commit messages in the imperative mood."
REJECTED = "Never use semicolons in TypeScript files."
VANISHED = "Prices are stored in cents, as integers."
FORGOTTEN = "Deploys go out on Thursdays only."
WRITTEN_BACK = "Staging shares its database with the demo site."
HAND_WRITTEN = "The invoice importer needs the ledger export sorted by date."
AGENTS_MD = "# Shop\n\nRun the tests before you push.\n"
CLAUDE_SETTINGS = '{\n  "theme": "dark"\n}\n'
CODEX_CONFIG = '# Mine.\napproval_policy = "never"\n'
