def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]
