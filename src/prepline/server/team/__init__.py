"""What `prepline serve` adds for people: accounts, sign-in, tokens and an admin's switches."""
