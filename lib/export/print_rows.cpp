#include "lib/export/print_rows.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "formats/part/column_list.h"
#include "lib/rows/source/part_rows.h"
#include "lib/table/snapshot.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t rows_per_print_task = 2048;
constexpr uint64_t bytes_per_print_batch = 8 << 20;

Part open_projection(const Part& parent, const std::string& name, uint64_t granularity) {
    const std::vector<std::string> present = parent.projection_names();
    if (std::ranges::find(present, name) == present.end())
        throw Error::damaged("the part has no projection " + quote(name, '`'),
                             "check the name, or build it with parts materialize")
            .in(parent.directory);
    return parent.load_projection(name, granularity);
}

std::vector<std::string> stored_names(const Part& part, const TableDefinition* definition) {
    std::vector<std::string> names;
    if (definition != nullptr)
        for (const ColumnDefinition& column : definition->columns)
            names.push_back(column.name);
    else
        for (const NameAndType& column : *part.columns)
            if (!hidden_column_type(column.name))
                names.push_back(column.name);
    return names;
}

class RowPrinter {
public:
    RowPrinter(const PrintOptions& options, const std::function<void(std::string_view)>& emit)
        : options_(options), emit_(emit), rows_wanted_(options.limit.value_or(UINT64_MAX)) {}

    [[nodiscard]] bool done() const { return rows_wanted_ == 0; }

    void print(const Part& part, const TableDefinition* definition) {
        PartRows rows(part, definition, options_.columns.empty() ? stored_names(part, definition) : options_.columns,
                      DeletedRows::drop);
        require_same_columns(rows.columns(), part);
        // Granules are cut by bytes, so one of them is a safe first batch however long the rows are.
        size_t batch_rows = part.rows == 0 ? 0 : part.granule_rows(0);
        Block block;
        while (!done() && (block.rows != 0 || rows.rows_left() != 0)) {
            const size_t count = std::min<uint64_t>(block.rows, rows_wanted_);
            rows_wanted_ -= count;
            Block next;
            std::vector<Bytes> pieces((count + rows_per_print_task - 1) / rows_per_print_task);
            parallel_for(pieces.size() + 1, [&](size_t task) {
                if (task == 0)
                    next = rows.read(std::min<uint64_t>(batch_rows, rows_wanted_));
                else {
                    Block piece;
                    for (size_t i = 0; i < block.columns.size(); ++i)
                        piece.add(block.names[i], slice(*block.columns[i], (task - 1) * rows_per_print_task,
                                                        std::min(task * rows_per_print_task, count)));
                    pieces[task - 1] = format_rows(piece, options_.format, options_.context);
                }
            });
            for (const Bytes& piece : pieces)
                emit_(view(piece));
            block = std::move(next);
            batch_rows = next_batch_rows(block);
        }
        if (rows.rows_left() == 0)
            rows.verify_end();
    }

private:
    static size_t next_batch_rows(const Block& last) {
        uint64_t bytes = 1;
        for (const ColumnPtr& column : last.columns)
            bytes += memory_size(*column);
        return std::clamp<uint64_t>(bytes_per_print_batch * (last.rows + 1) / bytes, 1, 16 * rows_per_print_task);
    }

    void require_same_columns(const std::vector<NameAndType>& columns, const Part& part) {
        std::vector<std::string> names = names_of(columns);
        if (!names_.empty() && names != names_)
            throw Error::refused("this part has other columns than the parts before it",
                                 "give the table's definition with --schema, or choose common columns with --columns")
                .in(part.directory);
        names_ = std::move(names);
    }

    const PrintOptions& options_;
    const std::function<void(std::string_view)>& emit_;
    uint64_t rows_wanted_;
    std::vector<std::string> names_;
};

} // namespace

void print_rows(const TableSnapshot& table, const PrintOptions& options,
                const std::function<void(std::string_view)>& emit) {
    if (!table.definition_file.path.empty())
        table.require(Fact::definition);
    const TableDefinition* definition = table.definition.get();
    const std::string& projection = table.projection.empty() ? options.projection : table.projection;
    if (!options.projection.empty() && options.projection != projection)
        throw Error::usage("--projection differs from the projection that the path names");
    const ProjectionDefinition* declared = definition != nullptr ? definition->find_projection(projection) : nullptr;
    const TableDefinition* layout = declared != nullptr && declared->table ? declared->table.get() : definition;
    const uint64_t granularity = granularity_if_known(layout);
    RowPrinter printer(options, emit);
    for (const PartPlace& place : table.selected_places()) {
        if (printer.done())
            break;
        Part part = std::move(table.load({&place, 1}).front());
        if (table.projection.empty() && !projection.empty() && part.rows != 0)
            part = open_projection(part, projection, granularity);
        // A projection is printed as it is stored.
        if (projection.empty() || part.rows != 0)
            printer.print(part, projection.empty() ? definition : nullptr);
    }
}

std::vector<std::string> parse_column_names(std::string_view list) {
    std::vector<std::string> names;
    for (size_t at = 0; at < list.size(); ++at) {
        at = std::min(list.find_first_not_of(' ', at), list.size());
        if (list.substr(at).starts_with('`')) {
            names.push_back(unquote(list, at));
            at = std::min(list.find(',', at), list.size());
        } else {
            const size_t end = std::min(list.find(',', at), list.size());
            names.emplace_back(list.substr(at, end - at));
            at = end;
        }
    }
    return names;
}

} // namespace parts
