# Lists both forms of each token for nginx, in memory only.
set -eu
: > /tmp/logins.map
for file in /tokens/*; do
  login=${file##*/}
  token=$(cat "$file")
  if ! printf %s "$token" | grep -Eqx '[A-Za-z0-9._~+/=-]{24,200}'; then
    echo "The token of $login must be 24 to 200 letters, digits or ._~+/=-" >&2
    exit 1
  fi
  basic=$(printf %s "${login#*.}:$token" | base64 | tr -d '\n')
  printf '"Bearer %s" "%s";\n"Basic %s" "%s";\n' "$token" "$login" "$basic" "$login" >> /tmp/logins.map
done
exec nginx -e stderr -c /config/nginx.conf -g 'daemon off;'
