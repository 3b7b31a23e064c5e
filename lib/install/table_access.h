#pragma once

#include "lib/install/client.h"
#include "lib/install/live_table.h"
#include "lib/install/table_lock.h"

namespace parts {

constexpr std::string_view default_client = "clickhouse-client";

struct ServerOptions {
    std::string client; ///< Empty for `default_client`.
    /// Told what is about to happen to a running server. May be empty.
    std::function<void(const std::string&)> announce;
};

/// The right to change one table, whether its server is stopped or runs.
class TableAccess {
public:
    /// Locks the table, and attaches it if a killed run left it detached.
    TableAccess(const TableSnapshot& table, ServerOptions options);

    /// Null if the server is stopped. It then stays so.
    [[nodiscard]] const Client* client() const { return client_ ? &*client_ : nullptr; }
    /// Only with a client.
    [[nodiscard]] const TableName& name() const { return name_; }
    /// The condition that picks the table's rows in system.parts and its like.
    [[nodiscard]] std::string sql_filter() const;
    [[nodiscard]] std::vector<PartName> parts_active_on_server() const;

    /// Refuses unless the client reaches the server that has this very directory: replicas have the same paths, and
    /// may have the same UUID.
    void require_own_server();

    /// Runs `change` while no server uses the table. On a running server it detaches the table, and attaches it again
    /// whatever happens. A signal that comes meanwhile is only noted: see StopSignals.
    void while_unused(const std::function<void()>& change);

    /// How long the table was detached, and how much of that was not spent in the client.
    [[nodiscard]] double pause_seconds() const { return pause_seconds_; }
    [[nodiscard]] double own_pause_seconds() const { return own_pause_seconds_; }
    /// Whether a run has detached the table and not seen it attached again.
    [[nodiscard]] bool may_be_detached() const;

private:
    [[nodiscard]] bool server_sees_directory() const;
    [[nodiscard]] bool is_attached() const;
    void attach() const;

    TableLock lock_;
    ServerOptions options_;
    std::string directory_;
    std::optional<Client> client_;
    TableName name_;
    bool is_own_server_ = false;
    double pause_seconds_ = 0, own_pause_seconds_ = 0;
};

/// The file in a table's directory that exists from just before a run detaches the table until it has attached it.
std::string detach_marker(const std::string& table_directory);

} // namespace parts
