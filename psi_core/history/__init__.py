"""The history database: every table, the migrations, transactions and locks."""
