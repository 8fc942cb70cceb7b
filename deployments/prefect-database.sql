-- Prefect keeps its tables apart from the history.
CREATE DATABASE prefect;
