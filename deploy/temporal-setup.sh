#!/bin/sh
# Prepares Temporal for docker-compose.yml. Both steps may be run again.
set -eu

prepare_database() {
  tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u agent0 --db $1"
  schema="/etc/temporal/schema/postgresql/v12/$2/versioned"
  # Updating works only once the database exists, and setting it up again would reset its version.
  $tool update-schema -d "$schema" && return
  $tool create
  $tool setup-schema -v 0.0
  $tool update-schema -d "$schema"
}

case "$1" in
  schema)
    prepare_database temporal temporal
    prepare_database temporal_visibility visibility
    ;;
  namespace)
    temporal operator namespace describe --namespace default ||
      temporal operator namespace create --namespace default --retention 30d
    ;;
esac
