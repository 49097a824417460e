/** The environment variable that marks each process of a run. */
export const RUN_ID = "UNDERSTUDY_RUN_ID";
