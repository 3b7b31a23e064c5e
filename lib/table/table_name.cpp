#include "lib/table/table_name.h"

#include "formats/base/quoting.h"

namespace parts {

std::string TableName::sql() const {
    return (database.empty() ? "" : quote_name_if_needed(database) + '.') + quote_name_if_needed(name);
}

TableName name_on_server(const CreateTable& syntax, const std::string& found_name) {
    const TableName stated{syntax.database, syntax.name == "_" ? "" : syntax.name};
    const size_t dot = found_name.find('.');
    if (dot != std::string::npos &&
        (stated.name.empty() || (stated.database.empty() && found_name.substr(dot + 1) == stated.name)))
        return {found_name.substr(0, dot), found_name.substr(dot + 1)};
    return stated;
}

} // namespace parts
