"""What surrounds the answer: menus, files, imports, and the state that returns at the next start."""
