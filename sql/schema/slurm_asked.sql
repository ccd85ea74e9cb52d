-- One row per id that accounting has answered for, be it with nothing.
create table slurm_asked (slurm_id varchar);
