#pragma once

#include <string>
#include <vector>

namespace parts {

/// The operator's own ClickHouse client, started once for each statement.
class Client {
public:
    /// `command` is split into words as a shell splits them, with nothing expanded. It may hold a password, so no
    /// message repeats more than its first word.
    explicit Client(const std::string& command);

    using Row = std::vector<std::string>;
    // Each throws an unreadable Error with what the client said. The server may have run the statement all the same.
    [[nodiscard]] std::vector<Row> select(const std::string& sql, size_t columns) const;
    [[nodiscard]] std::vector<std::string> select_column(const std::string& sql) const;
    /// For a statement that changes something: Ctrl-C does not reach the client.
    void execute(const std::string& sql) const;

private:
    [[nodiscard]] std::string run(const std::string& sql, bool is_shielded) const;

    std::vector<std::string> words_;
};

} // namespace parts
