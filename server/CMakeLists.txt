find_package(Boost 1.81 CONFIG REQUIRED)

weft_library(server USES scheduler metrics net config SOURCES
  src/app.cpp
  src/process/admin.cpp
  src/process/health_check.cpp
  src/process/lifecycle.cpp
  src/process/resources.cpp
  src/routing/pattern.cpp
  src/routing/router.cpp
  src/routing/routes.cpp
  src/serving/connection.cpp
  src/serving/http_metrics.cpp
  src/serving/listener.cpp
  src/serving/pipeline.cpp
  src/testing.cpp
  HEAVY_SOURCES
  src/process/signals.cpp)
target_compile_definitions(weft_server PRIVATE WEFT_VERSION="${PROJECT_VERSION}")

add_executable(weftd weftd/demo.cpp weftd/main.cpp)
target_link_libraries(weftd PRIVATE weft::server)
set_target_properties(weftd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD ON)
weft_strict_warnings(weftd)
