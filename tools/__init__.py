"""Scripts for working on Prepline. They are not part of the package."""
