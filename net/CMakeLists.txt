find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)

weft_library(net USES scheduler metrics SOURCES
  src/http/error.cpp
  src/http/exchange.cpp
  src/http/headers.cpp
  src/http/http1/parser.cpp
  src/http/http1/reader.cpp
  src/http/http1/request_rules.cpp
  src/http/http1/session.cpp
  src/http/http1/session_exchange.cpp
  src/http/http1/writer.cpp
  src/http/request.cpp
  src/http/response.cpp
  src/http/target.cpp
  src/socket/socket.cpp
  HEAVY_SOURCES
  src/http/json.cpp
  src/http/syntax.cpp
  src/socket/acceptor.cpp
  src/socket/endpoint.cpp
  src/socket/tcp.cpp
  src/socket/use_task.cpp)
target_link_libraries(weft_net PUBLIC Boost::json PRIVATE Boost::url weft_llhttp)
