pyra_add_client_part(pyra_cli_run
    SOURCES calibration_files.c delivery.c depth.c engine_link.c feeder.c ledger.c misfit.c
            preflight.c run.c stopper.c
    USES pyra_cli_report pyra_io)
