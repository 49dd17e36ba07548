# The part of the published image's documented behaviour that the chart relies on.
set -eu
if [ ! -s "$PGDATA/PG_VERSION" ]; then
  printf %s "$POSTGRES_PASSWORD" > /tmp/password
  initdb --username "$POSTGRES_USER" --pwfile /tmp/password --encoding UTF8 --auth-local trust
  echo 'host all all all scram-sha-256' >> "$PGDATA/pg_hba.conf"
  pg_ctl start --wait -o "-h ''"
  for script in /docker-entrypoint-initdb.d/*.sql; do
    psql --username "$POSTGRES_USER" --dbname postgres --set ON_ERROR_STOP=1 --file "$script"
  done
  pg_ctl stop --wait
fi
exec postgres -h '*'
