#pragma once

#include "lib/schema/definition.h"
#include "lib/sql/migrations.h"
#include "lib/sql/query_text.h"

namespace parts {

/// What --schema, --var and --param say.
struct SchemaSource {
    std::vector<std::string> paths; ///< Files and folders.
    Variables variables;
    QueryParameters parameters;
};

/// A statement that cannot be read, or that a server would reject.
struct SchemaFault {
    Error error; ///< Names the file, and its cause starts with the line.
    size_t line = 1;
    /// If it was not followed: the names in its first words, any of which may be a table that it changes.
    std::vector<std::string> subjects;
};

/// A statement that changed a table or a view.
struct SchemaEvent {
    std::string file;
    size_t line = 1;
    std::string table;
    std::vector<std::string> dropped; ///< Its projections and indexes that the statement removed.
};

/// The outcome of the migrations.
struct Schema {
    MigratedSchema tables;
    std::vector<std::string> files; ///< In the order run.
    std::vector<SchemaFault> faults;
    std::vector<SchemaEvent> events;
};

/// Runs the migrations, and gives each table that is created from a query its columns. Throws only for a file that
/// cannot be read.
Schema read_schema(const SchemaSource& source, const BindOptions& options, MigratedSchema::Lookup existing = {});

} // namespace parts
