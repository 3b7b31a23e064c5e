#include "lib/install/table_access.h"

#include "formats/base/quoting.h"
#include "lib/install/record.h"
#include "lib/install/stop_signals.h"

#include <fmt/core.h>

#include <chrono>
#include <random>

namespace parts {
namespace {

constexpr std::string_view witness_prefix = "parts-is-this-your-table-";

double seconds_since(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

const TableSnapshot& changeable(const TableSnapshot& table) {
    require_changeable(table);
    return table;
}

} // namespace

std::string detach_marker(const std::string& table_directory) {
    return table_directory + "/detached_by_parts.txt";
}

TableAccess::TableAccess(const TableSnapshot& table, ServerOptions options)
    : lock_(changeable(table)), options_(std::move(options)), directory_(mounted_directories(table).front()) {
    if (lock_.server_is_running() || !options_.client.empty()) {
        const std::optional<TableName> name = live_name(table);
        if (!name)
            throw Error::refused("the server's name for this table is not known",
                                 "give the table in its data root, as data/DATABASE/TABLE")
                .in(directory_);
        name_ = *name;
        client_.emplace(options_.client.empty() ? std::string(default_client) : options_.client);
    }
    // A lock does not show through every network or container mount, so a client that was named is asked too.
    if (client_ && !lock_.server_is_running()) {
        try {
            is_own_server_ = server_sees_directory();
        } catch (const Error& error) {
            if (error.kind != ErrorKind::unreadable)
                throw;
        }
        if (!is_own_server_)
            client_.reset();
    }
    if (!may_be_detached())
        return;
    if (client_ && !is_attached())
        attach();
    // Another server may have a table of this name, which says nothing of this one.
    if (client_)
        require_own_server();
    remove_directory(detach_marker(directory_));
}

bool TableAccess::may_be_detached() const {
    return path_exists(detach_marker(directory_));
}

std::string TableAccess::sql_filter() const {
    return "database = " + quote(name_.database) + " AND table = " + quote(name_.name);
}

std::vector<PartName> TableAccess::parts_active_on_server() const {
    std::vector<PartName> names;
    for (const std::string& name :
         client_->select_column("SELECT name FROM system.parts WHERE active AND " + sql_filter()))
        if (const std::optional<PartName> parsed = parse_part_name(name))
            names.push_back(*parsed);
    std::ranges::sort(names);
    return names;
}

bool TableAccess::server_sees_directory() const {
    const std::string detached = make_directories(directory_ + "/detached");
    for (const DirectoryEntry& entry : list_directory(detached))
        if (entry.name.starts_with(witness_prefix))
            remove_directory(detached + '/' + entry.name);
    const std::string name = fmt::format("{}{:08x}", witness_prefix, std::random_device()());
    const ScratchDirectory witness(detached + '/' + name);
    return !client_
                ->select_column("SELECT name FROM system.detached_parts WHERE " + sql_filter() +
                                " AND name = " + quote(name))
                .empty();
}

void TableAccess::require_own_server() {
    if (client_ && !std::exchange(is_own_server_, true) && !server_sees_directory()) {
        is_own_server_ = false;
        throw Error::refused("the server that the client reaches does not have this directory attached as " +
                                 name_.sql(),
                             "give --client a command that reaches the server of this data root; if the table is "
                             "detached, attach it first")
            .in(directory_);
    }
}

bool TableAccess::is_attached() const {
    return client_->select_column("EXISTS TABLE " + name_.sql()) == std::vector<std::string>{"1"};
}

void TableAccess::attach() const {
    client_->execute("ATTACH TABLE " + name_.sql());
}

void TableAccess::while_unused(const std::function<void()>& change) {
    require_own_server();
    const StopSignals signals(StopSignals::Repeated::waits);
    if (!client_)
        return change();
    if (options_.announce)
        options_.announce("detaching " + name_.sql() +
                          " for a moment; queries and inserts on it fail until it is attached again");
    replace_file(detach_marker(directory_), "parts detached this table, and attaches it in its next run.\n");
    const auto paused = std::chrono::steady_clock::now();
    std::exception_ptr failure;
    bool is_detached = false;
    try {
        client_->execute("DETACH TABLE " + name_.sql() + " SYNC");
        is_detached = true;
        const auto started = std::chrono::steady_clock::now();
        change();
        own_pause_seconds_ += seconds_since(started);
    } catch (...) {
        failure = std::current_exception();
    }
    try {
        if (is_detached || !is_attached())
            attach();
    } catch (const Error&) {
        if (!is_detached)
            std::rethrow_exception(failure);
        // If the server restarted meanwhile, it has loaded the table in the middle of the change.
        if (is_attached())
            client_->execute("DETACH TABLE " + name_.sql() + " SYNC");
        attach();
    }
    pause_seconds_ += seconds_since(paused);
    // A DETACH whose client failed may still be on its way.
    if (is_detached)
        remove_directory(detach_marker(directory_));
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace parts
