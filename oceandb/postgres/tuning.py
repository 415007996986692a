"""How the embedded PostgreSQL is configured."""

import os


def default_options() -> dict[str, str]:
    memory_mb = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20
    return {
        "listen_addresses": "",
        "port": "5432",
        "unix_socket_directories": ".",
        "unix_socket_permissions": "0700",
        # A container's /dev/shm is often only 64 MB.
        "dynamic_shared_memory_type": "sysv",
        # Buffers take memory only as they fill, so a small store stays small.
        "shared_buffers": f"{max(128, min(memory_mb // 8, 2048))}MB",
        "effective_cache_size": f"{memory_mb // 2}MB",
        "work_mem": "32MB",
        "maintenance_work_mem": "256MB",
        "max_wal_size": "2GB",
        "random_page_cost": "1.1",
        # Compiling a plan takes longer than any of our statements.
        "jit": "off",
        # The log is no place for users' text.
        "log_min_messages": "log",
        "log_min_error_statement": "panic",
        "log_error_verbosity": "terse",
        "log_checkpoints": "off",
    }
