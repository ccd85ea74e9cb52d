-- One row per piece of evidence that a job continues, retries or forks from another, or that a file is that job's.
create or replace view links as
select job, other, relation, strength, reason, is_followed from job_links;
