#pragma once

#include "formats/base/error.h"
#include "formats/column/column.h"

#include <unordered_map>

namespace parts {

/// The content of columns.txt.
class ColumnList {
public:
    ColumnList() = default;
    /// Throws a damaged Error if a name repeats.
    explicit ColumnList(std::vector<NameAndType> columns);

    /// Throws a damaged Error that names no file. A type that is not supported does not throw: see `refusal`.
    static ColumnList parse(std::string_view text);
    /// See `lasting_type`.
    void make_types_last();
    [[nodiscard]] std::string serialize() const;

    [[nodiscard]] size_t size() const { return columns_.size(); }
    const NameAndType& operator[](size_t position) const { return columns_[position]; }
    [[nodiscard]] auto begin() const { return columns_.begin(); }
    [[nodiscard]] auto end() const { return columns_.end(); }
    [[nodiscard]] std::optional<size_t> find(const std::string& name) const;

    /// Why a column cannot be read, or null. Such a column's type has its name and nothing else.
    /// Only a leniently loaded part has any.
    [[nodiscard]] const Error* refusal(size_t position) const;

private:
    std::vector<NameAndType> columns_;
    std::unordered_map<std::string, size_t> positions_;
    std::unordered_map<size_t, Error> refusals_;
};

/// The content of columns_substreams.txt: each column's stream names, never hashed, in the order they are written.
class Substreams {
public:
    struct OfColumn {
        std::string name;
        std::vector<std::string> streams;
        size_t first = 0; ///< How many streams the earlier columns have: the first one's slot in a .mrk4 record.
    };

    /// Throws a damaged Error that names no file.
    static Substreams parse(std::string_view text);
    [[nodiscard]] std::string serialize() const;

    void add(std::string column, std::vector<std::string> streams);
    [[nodiscard]] size_t size() const { return columns_.size(); }
    const OfColumn& operator[](size_t position) const { return columns_[position]; }
    [[nodiscard]] size_t total_streams() const { return total_streams_; }

private:
    std::vector<OfColumn> columns_;
    size_t total_streams_ = 0;
};

} // namespace parts
