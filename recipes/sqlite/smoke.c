/* Fills a database file, opens it again, and asks it for a sum and a full-text match. */
#include <sqlite3.h>
#include <stdio.h>

static double ask(sqlite3 *database, const char *query) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, query, -1, &statement, NULL) || sqlite3_step(statement) != SQLITE_ROW) return -1;
    double answer = sqlite3_column_double(statement, 0);
    printf("%s: %g\n", query, answer);
    sqlite3_finalize(statement);
    return answer;
}

int main(void) {
    static const char fill[] =
        "CREATE TABLE squares AS WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 1000)"
        "  SELECT i * i AS square FROM n;"
        "CREATE VIRTUAL TABLE notes USING fts5(body, tokenize = porter);"
        "INSERT INTO notes VALUES ('a linker runs'), ('the compilers were running'), ('a compiler stops');";
    sqlite3 *database;
    if (sqlite3_open("smoke.db", &database) || sqlite3_exec(database, fill, NULL, NULL, NULL)) return 1;
    if (sqlite3_close(database) || sqlite3_open_v2("smoke.db", &database, SQLITE_OPEN_READONLY, NULL)) return 2;
    if (ask(database, "SELECT sum(sqrt(square)) FROM squares") != 500500) return 3;
    return ask(database, "SELECT rowid FROM notes('compiler AND run')") == 2 ? 0 : 4;
}
