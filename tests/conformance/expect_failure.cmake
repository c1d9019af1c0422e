# Passes if the list COMMAND fails, and prints something that matches PATTERN.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE text ERROR_VARIABLE text)
if(status EQUAL 0 OR NOT text MATCHES "${PATTERN}")
    message(FATAL_ERROR "expected a failure with \"${PATTERN}\", but got ${status} with:\n${text}")
endif()
