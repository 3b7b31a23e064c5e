#pragma once

#include "lib/install/file_tree.h"
#include "lib/table/discovery.h"

namespace parts {

/// Keeps other runs of this program from changing a table, and a stopped server from starting.
///
/// A server holds an exclusive flock on `status` in its data root, and does not start without it (StatusFile). This
/// takes a shared one, so runs on different tables go on side by side.
class TableLock {
public:
    /// Refuses if another run has the table.
    explicit TableLock(const FoundTable& table);
    TableLock(const TableLock&) = delete;
    TableLock& operator=(const TableLock&) = delete;
    ~TableLock();

    [[nodiscard]] bool server_is_running() const { return server_is_running_; }

private:
    void hold_off_server(const std::string& data_root);

    std::vector<OpenPath> directories_;
    OpenPath root_, status_;
    bool server_is_running_ = false;
};

} // namespace parts
