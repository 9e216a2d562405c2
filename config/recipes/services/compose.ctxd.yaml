# The recipe in compose.json starts this file, which goes at the top of your repository.
# It is apart from your own Compose file, where a volume with a fixed name or path would give jobs your data.
services:
  db:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: postgres
    ports:
      - "127.0.0.1:${DB_PORT:?}:5432"
