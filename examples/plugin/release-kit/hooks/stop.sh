# Sends the model back to work while the release notes have a TODO.
if grep -qs TODO NOTES.md; then
  echo 'NOTES.md still has a TODO' >&2
  exit 2
fi
