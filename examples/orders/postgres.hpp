// libpq's asynchronous calls as blocking code. A query parks its task, and takes no thread.
#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

namespace orders::postgres {

using Connection = std::unique_ptr<PGconn, decltype(&PQfinish)>;
using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

/// Throws `std::runtime_error` and `weft::Cancelled`.
Connection connect(const std::string& url);

/// Whether an idle connection can take a query.
bool is_usable(const Connection& connection);

/// Waits for the result of a `PQsend…` call, which returned `sent`. Throws `std::runtime_error` if
/// the connection breaks. It also throws `weft::Cancelled`, and then asks the server to stop too.
Result await_result(PGconn* connection, int sent);

/// Throws `std::runtime_error` if the server refused the statement.
Result checked(Result result);

}  // namespace orders::postgres
