# Blocks any call that names .env.
if grep -qE '[ "/]\.env[ "\\]'; then
  echo 'Leave .env alone' >&2
  exit 2
fi
