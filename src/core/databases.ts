/** These are the URL schemes of databases and brokers. A driver's name may follow, as in `postgresql+asyncpg`. */
const SCHEME =
  /^\s*(jdbc:\w|r2dbc:|(postgres(ql)?|postgis|pgsql|cockroach(db)?|mysql[2x]?|trilogy|mariadb|mssql|sqlserver|oracle|ecto|prisma|libsql|mongodb|rediss?|valkeys?|memcached?|(py)?amqps?|kafka|nats|mqtts?|pulsar|stomp|sqs|clickhouse|cassandra|couchbases?|neo4j|bolt|snowflake|edgedb)(\+[\w+]+)?:\/\/|(pgsql|mysql):(host|dbname)=)/i;
/** This matches the key-and-value forms of libpq and ADO.NET. */
const CONNECTION_STRING = /(^|\s)dbname=|(^|;)\s*(Server|Host|Data Source)=.*;\s*(Database|Initial Catalog)=/i;
/** The clients of PostgreSQL and MySQL read these by themselves. */
const CLIENT_VARIABLE =
  /^(PG(HOST(ADDR)?|PORT|DATABASE|USER|PASSWORD|PASSFILE|SERVICE(FILE)?|DATA)|MYSQL_(PWD|TCP_PORT|UNIX_PORT))$/;
/** This matches `DB_HOST`, `SPRING_DATASOURCE_URL` and `KAFKA_BOOTSTRAP_SERVERS`, whose values have no telling scheme. */
const ADDRESS_VARIABLE =
  /(^|_)(DB|DATABASE|DATASOURCE|PG|POSTGRES(QL)?|MYSQL|MARIADB|MSSQL|MONGO(DB)?|REDIS|VALKEY|MEMCACHED?|BROKER|AMQP|RABBITMQ|KAFKA|NATS|ELASTIC(SEARCH)?|OPENSEARCH|CLICKHOUSE|CASSANDRA|COUCHDB|INFLUX(DB)?|NEO4J|SUPABASE)_(\w+_)?(UR[LI]S?|DSN|HOSTS?|HOSTNAME|ADDR(ESS)?|SERVERS?|BROKERS|SOCKET|CONNECTION_STRING)$|^ConnectionStrings__/i;
/** A database in memory, or in a file by a relative path, is the clone's own. */
const IN_THE_CLONE = /^(:memory:|(jdbc:)?(h2:mem:|(sqlite3?(\+\w+)?|file):(\/\/\/?)?(?![/~])))/i;

/** Says whether a variable leads to a database or a broker that outlives a job. */
export function leadsToDatabase(name: string, value: string): boolean {
  if (value === '' || (IN_THE_CLONE.test(value) && !value.startsWith('file:///'))) return false;
  return (
    SCHEME.test(value) || CONNECTION_STRING.test(value) || CLIENT_VARIABLE.test(name) || ADDRESS_VARIABLE.test(name)
  );
}
